"""Gaussian noise of one level."""

from dataclasses import dataclass

from ransac_explorer.mixture.likelihoods.protocol import Likelihood, NoiseRecord


class ConstantRecord(NoiseRecord, frozen=True, tag="constant"):
    def likelihood(self, n_features: int) -> "Constant":
        return Constant(self.variance, self.degrees_of_freedom)


@dataclass(frozen=True, eq=False)
class Constant(Likelihood):
    name = "constant"
    record_type = ConstantRecord
