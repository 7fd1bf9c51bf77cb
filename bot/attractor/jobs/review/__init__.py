"""The review of a pull request, its threads and its check run."""

from attractor.jobs.review.attending import review

__all__ = ["review"]
