"""What the judge and the writer are told. Only the writer hears of earlier rounds."""

from attractor.checks.proofs.inquiry import Inquiry
from attractor.checks.proofs.work import CHANGE
from attractor.checks.prose import quoted
from attractor.checks.rubrics.setting import SHEET, under_way
from attractor.record.studies import FULL_MARK
from attractor.record.templates import Templates

_templates = Templates(__file__, quoted=quoted)


async def briefing(inquiry: Inquiry, name: str) -> str:
    work = inquiry.work
    study = under_way(work)
    path = study.file or SHEET
    text = await work.store.read(await work.stack(CHANGE), path) or study.text
    return _templates.render(name.removeprefix("rubric."), it=study, path=path, text=text, full=FULL_MARK)
