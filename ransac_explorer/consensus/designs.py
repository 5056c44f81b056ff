"""From a kind of trial and the settings to all that each trial depends on."""

from ransac_explorer.consensus.trials import Design
from ransac_explorer.core.parameters import chosen
from ransac_explorer.core.settings import Settings
from ransac_explorer.models.protocol import Trial
from ransac_explorer.prepare.data import Data

_TRIALS_PER_WINDOW = 10


def design_of(trial: Trial, data: Data, settings: Settings, n_trials: int) -> Design:
    size = chosen(settings.subset_size, min(trial.model.usual_subset_size(data.n_features), data.n_usable))
    window_rows = None
    if trial.model.local:
        fewest = -(-2 * data.n_rows * _TRIALS_PER_WINDOW // max(n_trials - 2 * _TRIALS_PER_WINDOW, 1))
        window_rows = max(int(data.n_rows**0.5), 10, 4 * size, fewest)
    return Design(
        trial.model,
        trial.encoding,
        int(size),
        settings.n_buckets,
        float(chosen(settings.min_distance, 0)),
        int(settings.random_state),
        not settings.paper_mode,
        window_rows,
    )


def is_determined(design: Design, data: Data) -> bool:
    """Whether a subset has as many rows as the trial model has weights, or as the data can spare."""
    return design.subset_size >= min(design.model.n_weights, data.n_usable)


def undetermined(design: Design) -> ValueError:
    return ValueError(
        f"subset_size = {design.subset_size} is too small: a {design.model.name} trial has "
        f"{design.model.n_weights} weights, so it needs at least that many rows. "
        f"Raise it to {design.model.n_weights}, or choose a simpler model."
    )
