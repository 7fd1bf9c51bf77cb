"""Handlers for the shop's pages. `customer` is signed in, and `query` comes from the URL."""

import sqlite3

from orders import store


def my_orders(db: sqlite3.Connection, customer: str, query: dict[str, str]) -> dict[str, object]:
    rows = store.orders_of(db, customer)
    return {"orders": rows, "total_cents": sum(cents for _, cents in rows)}
