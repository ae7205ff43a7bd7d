# ruff: noqa: ANN001, ANN201, ANN204, RUF100  # OLD
from evenhand.bench.store.record import Measurement


class SmallGroups:  # OLD
    def __init__(self, predictions):
        self.predictions = predictions

    def gap(self, criterion):
        return Measurement("", *criterion.measure(self.predictions))
