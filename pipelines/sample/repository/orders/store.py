"""Orders, kept in SQLite."""

import sqlite3


def connect(path: str = ":memory:") -> sqlite3.Connection:
    db = sqlite3.connect(path)
    db.execute("CREATE TABLE IF NOT EXISTS orders (id INTEGER PRIMARY KEY, customer, item, cents)")
    return db


def add_order(db: sqlite3.Connection, customer: str, item: str, cents: int) -> None:
    db.execute("INSERT INTO orders (customer, item, cents) VALUES (?, ?, ?)", (customer, item, cents))


def orders_of(db: sqlite3.Connection, customer: str) -> list[tuple[str, int]]:
    query = "SELECT item, cents FROM orders WHERE customer = ? ORDER BY id"
    return db.execute(query, (customer,)).fetchall()
