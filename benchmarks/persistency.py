"""Times `check` on undo logs of growing size, and `fence` on the broken persistent programs.

python benchmarks/persistency.py
"""

import json
from typing import Any

from measure import heading, measure, need, row

LIMIT = 60
# Threads, transactions in all, and accounts.
SIZES = [(2, 8, 16), (2, 16, 16), (2, 32, 32), (3, 12, 24)]
BROKEN = ["commit-flag", "undo-log", "redo-log", "append-log", "persistent-queue"]


def ask(*arguments: str) -> tuple[dict[str, Any], str]:
    """The answer and its CPU time. Only CPU time is limited, so a busy machine changes no verdict."""
    done = measure(["axiomatic", *arguments, "--json", "--timeout", str(100 * LIMIT)], LIMIT)
    if not done.finished:
        return {"verdict": "unknown"}, f"over {LIMIT} s"
    return json.loads(done.output), f"{done.seconds:.1f} s"


def main() -> None:
    need()
    heading("Threads", "Transactions", "Accounts", "Sharing", "Verdict", "Memories", "CPU")
    for threads, transactions, accounts in SIZES:
        for locked, sharing in enumerate(["disjoint, no lock", "shared, one lock"]):
            constants = {
                "THREADS": threads,
                "TRANSACTIONS": transactions // threads,
                "ACCOUNTS": accounts,
                "LOCKED": locked,
            }
            answer, time = ask("check", "undo-log", *(f"-D{name}={n}" for name, n in constants.items()))
            memories = answer.get("explanation", {}).get("memories", "")
            row(threads, transactions, accounts, sharing, answer["verdict"], memories, time)
    print()
    heading("Program", "Verdict", "Added", "CPU")
    for name in BROKEN:
        answer, time = ask("fence", f"{name}-broken", "--for", "safety")
        row(
            f"`{name}-broken`",
            answer["verdict"],
            ", ".join(f["kind"] for f in answer.get("fences", ())),
            time,
        )


if __name__ == "__main__":
    main()
