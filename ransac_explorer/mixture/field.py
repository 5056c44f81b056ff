"""Which families and noise models take part in the contest, given the settings."""

from ransac_explorer.core.catalog import FAMILIES, NOISE_MODELS
from ransac_explorer.core.parameters import AUTO
from ransac_explorer.mixture.candidate import Candidate
from ransac_explorer.mixture.faults import FAULTS
from ransac_explorer.mixture.likelihoods.constant import Constant
from ransac_explorer.mixture.likelihoods.protocol import Likelihood
from ransac_explorer.mixture.sample import Sample
from ransac_explorer.models.protocol import Family
from ransac_explorer.models.registry import family_of


class Field:
    """`offered` names the families that may win. `families` are those and their guides, the guides first.

    The `racing` ones are fitted from every start. `detailed` holds the sizes that can follow features a few
    rows wide. `suspected` and `outlined` are the faults that are evident before any curve is fitted.
    """

    def __init__(self, sample: Sample) -> None:
        self.sample, settings = sample, sample.settings
        asked = settings.asked_model
        offered = (
            [item for item in FAMILIES.items() if item.automatic] if asked == AUTO else [family_of(asked)]
        )
        self.offered = {family.name for family in offered}
        guides = [family_of(name) for family in offered for name in family.guides]
        named = {family.name: family for family in [*guides, *offered]}.values()
        able = [family for family in named if self.sizes(family, sample.data.n_usable)]
        self.families = sorted(able, key=lambda family: len(family.guides))
        self.racing = [family for family in self.families if family.races and len(family.guides) < 2]
        finest = (
            self.sizes(item, len(sample.y))[0].detailed(sample.data, len(sample.y))
            for item in self.families
            if item.name in self.offered
        )
        self.detailed = [size for size in finest if size]

        self.asked_noise = settings.noise_model != AUTO
        if self.asked_noise:
            groups = [NOISE_MODELS[settings.noise_model]]
        elif sample.given_variance or sample.errors is not None:
            # A σ that is given alone is every row's σ, and known errors say how it varies.
            groups = [(Constant,)]
        else:
            groups = list(NOISE_MODELS.items())
        self.likelihoods: list[type[Likelihood]] = [kind for group in groups for kind in group]
        self.measured_noise = next(filter(None, (kind.measured(sample) for kind in self.likelihoods)), None)
        self.first_noise = next(filter(None, (kind.first(sample) for kind in self.likelihoods)), None)
        kinds = FAULTS if sample.most_outliers > 0 else ()
        self.suspected = [fault for kind in kinds for fault in kind.suspected(sample)]
        self.outlined = [fault for kind in kinds for fault in kind.outlined(sample)]

    def sizes(self, family: Family, n_inliers: float) -> list[Family]:
        return family.candidates(self.sample.data, self.sample.settings, n_inliers)

    def admits_noise(self, entry: Candidate) -> bool:
        return type(entry.noise) in self.likelihoods

    def admits(self, entry: Candidate) -> bool:
        return entry.family.name in self.offered and self.admits_noise(entry)
