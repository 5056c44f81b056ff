"""Text as categories: which spellings are one category, and which stand for a missing value."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping

MISSING_WORDS = frozenset(
    {"", "?", "-", "--", "---", "–", "—", ".", "..", "...", "*", "na", "n/a", "n.a.", "n.a", "nan", "-nan"}
    | {"null", "\\n", "<na>", "nat", "#n/a", "#na", "#nv", "#n/d", "#n/b", "#null!"}
)
# Sodium and two first names: no program writes a missing value so.
_NAMES = ("Na", "Nan", "Nat")
_ALSO_CATEGORIES = re.compile(r"[-–—*]+|NA|na|[Nn]ull")
# A spelling with less than this share of its word's rows is a typing slip. A mark for a missing value that
# fills more than this share of a column is a category.
_RARE = 0.15

Aliases = dict[str, str]


def plain(text: str) -> str:
    """The text with its Unicode form and its white space normalised."""
    return " ".join(unicodedata.normalize("NFC", text).split())


def category_key(text: str) -> str:
    """A key that all spellings of one word share. Short codes and mixed case (`Aa`, `mM`) keep their case."""
    text = " ".join(unicodedata.normalize("NFKC", text).split())
    text = text.removesuffix(".") if text[:-1].isalpha() else text
    is_word = len(text) > 2 or text.lower() in ("no", "on", "ok")
    if is_word and text in (text.lower(), text.upper(), text.title(), text.capitalize()):
        return text.lower()
    return text


def in_order(levels: Iterable[str]) -> tuple[str, ...]:
    return tuple(sorted(levels, key=lambda level: (category_key(level).lower(), category_key(level), level)))


def match_levels(texts: Iterable[str], levels: tuple[str, ...]) -> dict[str, int]:
    """Each text's index among a model's levels: the exact match, or else the only one with the same key."""
    exact = {level: code for code, level in enumerate(levels)}
    loose = _grouped(levels)
    found = {}
    for text in texts:
        alike = [text] if text in exact else loose.get(category_key(text), [])
        alike = alike if len(alike) == 1 else [level for level in alike if plain(level) == plain(text)]
        if alike:
            found[text] = exact[alike[0]]
    return found


def version_1_aliases(texts: Iterable[str]) -> Aliases:
    """The aliases that project format 1 implied and did not store. `texts` are in the order of the rows."""
    texts = list(dict.fromkeys(texts))
    aliases = {text: "" for text in texts if text.strip().lower() in MISSING_WORDS}
    for group in _grouped(text for text in texts if text not in aliases).values():
        aliases |= dict.fromkeys(group, group[0].strip())
    return {text: level for text, level in aliases.items() if text != level}


def guess_aliases(name: str, counts: Mapping[str, int], marks: Collection[str]) -> tuple[Aliases, list[str]]:
    """The aliases of a column of untyped text, and notes on them.

    An alias maps a text to the category that it stands for, or to "" for missing. `counts` gives the rows
    of each text, and `marks` what means missing in the file's columns of values.
    """
    first: dict[str, str] = {}
    aliases = {text: first.setdefault(plain(text), text.strip()) for text in counts}
    rows: dict[str, int] = defaultdict(int)
    for text, level in aliases.items():
        rows[level] += counts[text]
    rows.pop("", None)
    absent = [level for level in rows if level.lower() in MISSING_WORDS and _is_missing(level, rows, marks)]
    notes = [f"In '{name}', {_listed(absent, ' or ')} counts as missing."] if absent else []
    merged, apart = _spellings({level: count for level, count in rows.items() if level not in absent})
    if merged:
        pairs = [f"{odd}' is read as '{usual}" for odd, usual in merged.items()]
        notes.append(f"In '{name}', {_listed(pairs, ', ')}.")
    if apart:
        notes.append(f"In '{name}', {_listed(apart, ' and ')} are spelt alike, but are kept apart.")
    merged |= dict.fromkeys(absent, "")
    aliases = {text: merged.get(level, level) for text, level in aliases.items()}
    return {text: level for text, level in aliases.items() if text != level}, notes


def _is_missing(mark: str, rows: Mapping[str, int], marks: Collection[str]) -> bool:
    """`-` beside `+` and `NA` beside `EU` are categories, and so is such a mark that fills many rows."""
    if not _ALSO_CATEGORIES.fullmatch(mark):
        return mark not in _NAMES
    others = [level for level in rows if level.lower() not in MISSING_WORDS]
    if mark.isalpha():
        code = "(?!TRUE|FALSE|YES|NO$|MALE)[A-Z]{2,5}" if mark == "NA" else "(?!no)[a-z]{2}"
        is_like_others = 2 * sum(re.fullmatch(code, level) is not None for level in others) > len(others)
    else:
        is_like_others = any(re.fullmatch(r"[-+±*/()]+|\d\+", level) for level in others)
    is_common = rows[mark] > max(1, _RARE * sum(rows.values())) and mark not in marks
    return not others or not (is_like_others or is_common)


def _spellings(rows: Mapping[str, int]) -> tuple[Aliases, list[str]]:
    """The usual spelling of each odd one; and the spellings that look alike but are kept apart."""
    by_letters = defaultdict(set)
    for level in rows:
        by_letters[category_key(level).lower()].add(category_key(level))
    # `AaBb` beside `aabb` shows that case means something here, and so do the doubled letters of alleles.
    if any(len(keys) > 1 and len(letters) > 2 for letters, keys in by_letters.items()):
        return {}, []
    groups = [g for key, g in _grouped(rows).items() if len(g) > 1 and not re.fullmatch(r"(?:(.)\1)+", key)]
    are_words = sum(any(level == level.capitalize() != level.lower() for level in g) for g in groups) > 1
    merged, apart = Aliases(), list[str]()
    for group in groups:
        usual, total = max(group, key=rows.__getitem__), sum(rows[level] for level in group)
        slips = [level for level in group if are_words or rows[level] <= max(1, _RARE * total)]
        merged |= {level: usual for level in slips if level != usual}
        kept = [level for level in group if level not in merged]
        apart += kept if len(kept) > 1 else []
    return merged, apart


def _grouped(texts: Iterable[str]) -> dict[str, list[str]]:
    groups = defaultdict(list)
    for text in texts:
        groups[category_key(text)].append(text)
    return groups


def _listed(texts: list[str], joint: str) -> str:
    more = f", and {len(texts) - 3} more" if len(texts) > 3 else ""
    return joint.join(f"'{text}'" for text in texts[:3]) + more
