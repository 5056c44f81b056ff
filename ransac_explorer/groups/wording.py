"""A fit for each group, in words."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict

from ransac_explorer.core.notes import Note, counted, listed
from ransac_explorer.core.outcome import Facts
from ransac_explorer.core.parameters import in_form_words
from ransac_explorer.core.settings import Settings
from ransac_explorer.core.sheet import SharingTest, Sheet
from ransac_explorer.result import asked_settings, flagging_rule, settings_in_force


def group_notes(
    failures: Mapping[str, str], notes: Mapping[str, Sequence[Note]], test: SharingTest | None
) -> tuple[Note, ...]:
    """One note of each kind, in the words of the first group that has it. Groups are given by name."""
    kinds: dict[str, dict[str, str]] = {}
    if failures:
        kinds["group-failed"] = {
            name: f"There is no fit. {in_form_words(text, Settings)}" for name, text in failures.items()
        }
    if test and not test.justified:
        kinds["sharing-rejected"] = {}
    for name, own in notes.items():
        for note in own:
            kinds.setdefault(note.code, {}).setdefault(name, note)
    return tuple(
        Note(code, _of_groups(texts) if texts or not test else test.text) for code, texts in kinds.items()
    )


def _of_groups(texts: Mapping[str, str]) -> str:
    first, *others = texts
    text = f"Group {listed([first])}: {texts[first]}"
    return f"{text} Likewise for {listed(others)}." if others else text


def group_facts(
    sheet: Sheet, settings: Settings, noise: float, threshold: float, n_trials: int, seconds: float
) -> Facts:
    fitted = [group for group in sheet.groups if not group.failure]
    n_inliers, n_outliers = sheet.fit.n_rows, sum(sheet.reasons.values())
    n_failed = len(sheet.groups) - len(fitted)
    n_judged = n_inliers + n_outliers
    noises = [group.noise for group in fitted]
    levels = f"σ = {min(noises):.3g} to {max(noises):.3g}"
    terms = sheet.fit.coefficients
    shared = [item.name for item in terms if item.group is None]
    how = f"by {settings.method} RANSAC (El-Melegy 2014)"
    if not settings.paper_mode:
        how = "as a mixture of faults and noise, from the best of its starts (RANSAC and least squares)"
    method = [
        f"Each of {counted(len(fitted), 'group')} was fitted {how}, with a noise level of its own "
        f"({levels}). The model was {sheet.model}.",
        f"{counted(n_failed, 'other group')} could not be fitted." if n_failed else "",
        "The shared values were fitted to the inliers of all the groups by least squares, weighted by their "
        "moderated variances (Smyth 2004)."
        if shared
        else "",
        sheet.sharing.text if sheet.sharing else "",
        f"Within each group, rows were flagged {flagging_rule(settings, 'the threshold t')}: "
        f"{n_outliers:,} of {n_judged:,} ({n_outliers / n_judged:.1%}).",
    ]
    return Facts(
        headline={
            "model": sheet.model,
            "rows": f"{counted(n_inliers, 'inlier')}, {counted(n_outliers, 'outlier')} "
            f"({n_outliers / n_judged:.1%})",
            "groups": f"{len(fitted):,} fitted" + (f", {n_failed:,} not" if n_failed else ""),
            "noise": levels,
            "trials": f"{n_trials:,} {settings.method} in all; seed {settings.random_state}",
        },
        method=tuple(filter(None, method)),
        used=settings_in_force(settings, {}),
        values={
            "method": settings.method,
            "model": sheet.model,
            "inliers": n_inliers,
            "outliers": n_outliers,
            "noise": noise,
            "threshold": threshold,
            "n_trials": n_trials,
            "rmse": sheet.fit.statistics["rmse"],
            "coefficients": [vars(term) for term in terms] or None,
            "groups": [vars(group) for group in sheet.groups],
            "sharing_test": sheet.sharing and asdict(sheet.sharing) | {"justified": sheet.sharing.justified},
            "settings": asked_settings(settings),
            "seconds": seconds,
        },
    )
