"""Plain words on how many structures there are, and on rows that seem to hold one more."""

from collections.abc import Iterator

import numpy as np

from ransac_explorer.consensus.cache import Workspace
from ransac_explorer.consensus.contrast import contrasts
from ransac_explorer.consensus.designs import design_of
from ransac_explorer.consensus.history import History
from ransac_explorer.core.notes import ANOTHER_STRUCTURE, Note, counted
from ransac_explorer.core.parameters import AUTO
from ransac_explorer.core.run import Run
from ransac_explorer.core.settings import MAX_AUTOMATIC_TRIALS, Settings
from ransac_explorer.mixture.predictor import Predictor
from ransac_explorer.mixture.verdict import Verdict
from ransac_explorer.models.polynomial import LINEAR
from ransac_explorer.models.shapes.family import Shape
from ransac_explorer.structures.scene import structures_of

_FEWEST_ROWS, _LEAST_SHARE = 12, 0.03
_APART = 4.5  # σ: rows any nearer may be the tail of a structure that is there already
# The widest band of a further structure: in σ of the first, and as a share of the flagged rows' range.
_WIDEST_SIGMAS, _WIDEST_SHARE = 4.0, 0.03
# The contrast that it needs, in nats. Chance gives about 9, and uneven junk adds a little for each row.
_STANDS_OUT, _STANDS_OUT_A_ROW = 14.0, 0.03
_LOOKED_AT, _MOST_TRIALS = 800, 1024


def on_structures(
    workspace: Workspace,
    history: History,
    predictor: Predictor,
    verdict: Verdict,
    settings: Settings,
    run: Run,
) -> Iterator[Note]:
    count, noun = len(structures_of(predictor)), settings.shape or "curve"
    if not count:
        yield Note("no-structure", f"The points hold no {noun}: none stands out from those around it.")
    elif settings.n_structures != AUTO and count < settings.n_structures:
        yield Note(
            "fewer-structures",
            f"Only {counted(count, noun)} of the {settings.n_structures} asked for can be told from junk.",
        )
    elif settings.n_structures != AUTO and _holds_another(
        workspace, history, predictor, verdict, settings, run
    ):
        yield Note(
            ANOTHER_STRUCTURE,
            f"The flagged rows seem to hold another {noun}. Set the structures to auto to fit it too.",
        )


def _holds_another(
    workspace: Workspace,
    history: History,
    predictor: Predictor,
    verdict: Verdict,
    settings: Settings,
    run: Run,
) -> bool:
    """Whether a trial that has been run stands out among the flagged rows that no fault explains."""
    data = workspace.data
    free = ~verdict.inliers & data.usable
    if np.count_nonzero(free) < max(_FEWEST_ROWS, _LEAST_SHARE * data.n_rows):
        return False
    for _, claimed in verdict.faults:
        free[claimed] = False
    rows = data.sample(10 * _LOOKED_AT)
    rows = rows[
        free[rows] & (verdict.score[rows] > _APART) & ~data.repeated[rows] & (data.far_input[rows] < 0)
    ]
    if len(rows) < _FEWEST_ROWS:
        return False
    trials, model = history.start.votes.trials, predictor.curve.model
    if trials.local:
        trials = workspace.trials(
            design_of(LINEAR.trial(data, settings), data, settings, MAX_AUTOMATIC_TRIALS)
        )
    span = 1.0 if isinstance(model, Shape) else float(np.ptp(data.y[rows]))
    widest = max(min(_WIDEST_SIGMAS * predictor.likelihood.variance**0.5, _WIDEST_SHARE * span), 1e-6)
    weights = trials.weights(0, min(history.start.votes.n_trials, _MOST_TRIALS))
    across = model.geometry.across if isinstance(model, Shape) else 1
    gains = contrasts(trials, weights, rows, (0.0, widest), across, run)[0]
    return bool(gains.max() > _STANDS_OUT + _STANDS_OUT_A_ROW * min(len(rows), _LOOKED_AT))
