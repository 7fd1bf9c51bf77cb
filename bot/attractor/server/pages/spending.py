"""What each repository has spent."""

from datetime import UTC, datetime, timedelta
from math import ceil
from typing import Annotated

from fastapi import APIRouter, Query, Request, Response

from attractor.record.usage import Usage
from attractor.server.archive.archive import SPENDING_DAYS
from attractor.server.guard import AtDesk
from attractor.server.pages.page import Page, page

_PAGE_SIZE = 100

router = APIRouter(route_class=Page, include_in_schema=False)


@router.get("/spending")
def spending(
    request: Request,
    desk: AtDesk,
    days: Annotated[int, Query(ge=1, le=SPENDING_DAYS)] = 30,
    number: Annotated[int, Query(alias="page", ge=1, le=100_000)] = 1,
) -> Response:
    today = datetime.now(UTC).date()
    dates = [today - timedelta(days=back) for back in reversed(range(days))]
    by_day = desk.archive.spent_each_day(dates[0])
    by_repository = desk.archive.spent_by_repository(dates[0])
    return page(
        request,
        "spending.html",
        days=days,
        daily=[(day, by_day.get(day, Usage())) for day in dates],
        total=sum(by_day.values(), Usage()),
        rows=list(by_repository.items())[(number - 1) * _PAGE_SIZE : number * _PAGE_SIZE],
        today=desk.archive.spent_by_repository(today),
        number=number,
        pages=ceil(len(by_repository) / _PAGE_SIZE),
    )
