"""What is wrong with a C program, in a word."""

import axiomatic


def flaw(program):
    """A kind of undefined behaviour, assertion, hang, or none. Any other word is a verdict that is open."""
    answer = axiomatic.check(program, explain=False)
    if answer.verdict == "undefined":
        return answer.violation
    verdict = axiomatic.live(program).verdict if answer.verdict == "unreachable" else answer.verdict
    return {"reachable": "assertion", "fails": "hang", "holds": "none"}.get(verdict, verdict)
