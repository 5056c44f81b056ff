"""The ways in which a row can come from somewhere other than the curve: one component a file."""

from ransac_explorer.mixture.faults.burst import Burst
from ransac_explorer.mixture.faults.clump import Clump
from ransac_explorer.mixture.faults.dropout import Dropout
from ransac_explorer.mixture.faults.junk import Junk, RemoteJunk
from ransac_explorer.mixture.faults.noisy import Noisy
from ransac_explorer.mixture.faults.protocol import Fault
from ransac_explorer.mixture.faults.repeated import Floor, RepeatedValue
from ransac_explorer.mixture.faults.shifted import Shifted
from ransac_explorer.mixture.faults.spike import Spike
from ransac_explorer.mixture.faults.stuck import Stuck
from ransac_explorer.mixture.sample import Sample

# Where several claim a row, the first gives its reason.
FAULTS: tuple[type[Fault], ...] = (
    Junk, RemoteJunk, Spike, Stuck, RepeatedValue, Floor, Dropout, Shifted, Burst, Noisy, Clump,
)  # fmt: skip


def usual_faults(sample: Sample) -> list[Fault]:
    """Those that every candidate starts with. Where no outlier is allowed, only point masses remain."""

    def gather() -> list[Fault]:
        faults = [fault for kind in FAULTS for fault in kind.usual(sample)]
        return [fault for fault in faults if sample.most_outliers > 0 or fault.discrete]

    return sample.remember(usual_faults, gather)
