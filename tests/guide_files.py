"""The generated files that docs/guides.md opens."""

import numpy as np
import pandas as pd

from ransac_explorer import datasets


def sensor_log():
    """Six weeks of hourly readings, with a stuck stretch, a shifted stretch and spikes."""
    sample = datasets.generate("sensor", n_rows=1009, outlier_share=0.13)
    times = pd.date_range("2024-03-01", periods=len(sample.y), freq="h")
    return pd.DataFrame({"time": times, "temperature": (18 + 3 * sample.y).round(2)})


def assay():
    """Eight doses in triplicate, with an EC50 of 1.2 and one bad well."""
    dose = np.repeat([0, 0.03, 0.1, 0.3, 1, 3, 10, 30], 3)
    response = 5 + 90 * dose / (1.2 + dose) + np.random.default_rng(0).normal(0, 2, len(dose))
    response[7] = 70
    return pd.DataFrame({"dose": dose, "response": response.round(1)})


def standards():
    """Six standards in triplicate on a straight line, with one that reads low."""
    concentration = np.repeat([0, 2, 4, 6, 8, 10], 3)
    absorbance = 0.05 + 0.09 * concentration + np.random.default_rng(0).normal(0, 0.012, len(concentration))
    absorbance[10] -= 0.25
    return pd.DataFrame({"concentration": concentration, "absorbance": absorbance.round(3)})


def unknowns():
    return pd.DataFrame({"sample": ["A", "B", "C"], "absorbance": [0.21, 0.48, 1.12]})


def scan():
    return pd.DataFrame(datasets.scene("room").points, columns=["x", "y", "z"])


TABLES = {
    "log.csv": sensor_log,
    "assay.csv": assay,
    "standards.csv": standards,
    "unknowns.csv": unknowns,
    "scan.csv": scan,
}


def write_guide_files(folder):
    for name, make in TABLES.items():
        make().to_csv(folder / name, index=False)
