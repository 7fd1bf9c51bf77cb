"""The settings of a drift review."""

from attractor.record.section import Section


class DriftSettings(Section):
    pass
