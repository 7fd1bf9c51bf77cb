"""The settings of a review."""

from attractor.record.section import Section


class ReviewSettings(Section):
    pass
