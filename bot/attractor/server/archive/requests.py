"""What people have asked of runs, from the asking until a job has seen to it."""

import time
from dataclasses import dataclass

from sqlalchemy import Engine, delete, insert, select

from attractor.server.archive import writing
from attractor.server.archive.files import Chunk
from attractor.server.archive.tables import answers, runs
from attractor.server.database import upsert
from attractor.views.lines import printable

ANSWER_SECONDS = 600
"""How long an answer that no job has taken keeps others out. Only one can ever be taken."""


@dataclass(frozen=True)
class Requests:
    engine: Engine

    def submit(self, run: str, pipeline: str, title: str, file: str, content: bytes) -> None:
        now = time.time()
        named = {"id": run, "directory": run, "pipeline": pipeline, "title": title}
        with self.engine.begin() as connection:
            connection.execute(
                insert(runs).values(repository="", state="queued", began=now, updated=now, **named)
            )
            writing.keep(connection, run, [Chunk(file, 0, content, cut=False)])

    def answer(self, run: str, question: str, errand: str, by: str) -> bool:
        """False if the question has an answer already."""
        given = {"errand": errand, "author": by, "at": time.time()}
        claiming = (
            upsert(self.engine, answers)
            .values(run=run, gate=question, **given)
            .on_conflict_do_update(
                index_elements=["run", "gate"], set_=given, where=answers.c.at < time.time() - ANSWER_SECONDS
            )
        )
        with self.engine.begin() as connection:
            connection.execute(writing.revise(run).values(note=""))
            return connection.execute(claiming.returning(answers.c.run)).first() is not None

    def answered(self, run: str) -> dict[str, str]:
        """Who answered each question, by its key."""
        lately = answers.c.run == run, answers.c.at >= time.time() - ANSWER_SECONDS
        with self.engine.connect() as connection:
            return dict(connection.execute(select(answers.c.gate, answers.c.author).where(*lately)).all())

    def cancel(self, run: str) -> None:
        with self.engine.begin() as connection:
            connection.execute(writing.revise(run).values(cancel=time.time(), note=""))

    def refuse(self, run: str, errand: str, kind: str, reason: str) -> None:
        """Lets it be asked for again, and says on the run's page why it came to nothing."""
        what = "The run was not cancelled." if kind == "cancel" else "The answer was not taken."
        changes = {"note": printable(f"{what} {reason}")} | ({"cancel": 0} if kind == "cancel" else {})
        with self.engine.begin() as connection:
            connection.execute(writing.revise(run).where(runs.c.state.in_(writing.OPEN)).values(**changes))
            connection.execute(delete(answers).where(answers.c.run == run, answers.c.errand == errand))

    def close(self, run: str, state: str, note: str) -> None:
        with self.engine.begin() as connection:
            writing.close(connection, run, state, note)
