"""Workbooks whose cells have the types of the values given."""

from datetime import date, datetime, time, timedelta

import xlsxwriter
from python_calamine import CalamineWorkbook

FORMATS = {datetime: "dd/mm/yyyy hh:mm", date: "dd/mm/yyyy", time: "hh:mm", timedelta: "[h]:mm:ss"}


def save_book(path, corner=(0, 0), **sheets):
    with xlsxwriter.Workbook(path, {"strings_to_urls": False}) as made:
        formats = {kind: made.add_format({"num_format": text}) for kind, text in FORMATS.items()}
        for name, rows in sheets.items():
            sheet = made.add_worksheet(name)
            for down, row in enumerate(rows, corner[0]):
                for across, cell in enumerate(row, corner[1]):
                    write = sheet.write_string if cell and isinstance(cell, str) else sheet.write
                    write(down, across, cell, formats.get(type(cell)))
    return path


def stored_cells(path):
    """Each row's cells as (type, value), since True equals 1."""
    rows = CalamineWorkbook.from_path(path).get_sheet_by_index(0, load_merged_cells=False).to_python()
    return [[(type(cell), cell) for cell in row] for row in rows]
