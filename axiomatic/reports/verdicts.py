"""Verdicts as text and as JSON."""

from axiomatic.proofs.answers import Conclusion
from axiomatic.reports.captions import Record, spelled_bound
from axiomatic.reports.compilation import compilation_lines
from axiomatic.reports.effort import effort_lines, effort_record
from axiomatic.reports.explanations import explanation_lines, explanation_record
from axiomatic.reports.histories import crash_story
from axiomatic.reports.methods import method_text
from axiomatic.reports.story import cited, execution_record, short_name, story
from axiomatic.witnesses.history import History


def _undefined_lines(answer: Conclusion) -> list[str]:
    if answer.undefined is None:
        return []
    places = (f"  at {cited(span)}" for span in dict.fromkeys(answer.undefined.spans))
    return [f"Undefined behaviour: {answer.undefined.message}", *places]


def headline(answer: Conclusion) -> str:
    bound, method = spelled_bound(answer.bound), method_text(answer.method)
    nothing = f"nothing found with {bound}" if bound else "nothing found"
    detail = f"{nothing}; {method}" if answer.verdict == "bounded" else method
    return f"{short_name(answer.program.source.file)}: {answer.verdict} under {answer.model.name} ({detail})"


def answer_text(answer: Conclusion) -> str:
    witness, explanation = answer.witness, answer.explanation
    body = compilation_lines(answer.program, answer.model)
    if witness and answer.program.asks_about_crashes and isinstance(explanation, History):
        body += crash_story(explanation, witness) + _undefined_lines(answer)
    else:
        body += story(witness) if witness else []
        body += _undefined_lines(answer) + explanation_lines(explanation) + effort_lines(answer)
    return "".join(f"{line}\n" for line in [headline(answer), *(f"  {line}" for line in body)])


def answer_record(answer: Conclusion) -> Record:
    record: Record = {"verdict": answer.verdict, "method": method_text(answer.method)}
    if answer.undefined:
        violation, message, spans = answer.undefined
        record |= {"violation": violation, "cause": message, "lines": [span.line for span in spans]}
    if answer.bound:
        record["bound"] = dict(answer.bound)
    if answer.explored:
        record["explored"] = effort_record(answer.explored)
    if answer.witness:
        record["witness"] = execution_record(answer.witness)
    if answer.explanation:
        record["explanation"] = explanation_record(answer.explanation)
    return record
