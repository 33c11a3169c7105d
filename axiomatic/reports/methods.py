"""Methods in words."""

from axiomatic.proofs.methods import Kind, Method

_WORDS: dict[Kind, str] = {
    "forward": "state space",
    "backward": "backward search",
    "fault": "a fault",
    "crash cuts": "crash cuts",
    "attacks": "attacker reduction",
    "monitor": "monitored SC search",
    "axioms monitored": "monitor from the axioms",
    "static cycles": "static cycle test",
    "nothing can race": "no access is of a kind that can race",
    "uncontended": "no store meets another thread's write",
    "found under sc": "reachable under sc",
    "hangs under sc": "hangs under sc",
    "backward under weaker": "backward search under the weaker {}",
    "safe under": "safe under {}",
    "safe under weaker": "safe under the weaker {}",
    "found under weaker": "found under {}, and allowed",
    "found under stronger": "reachable under the stronger {}",
    "only spins": "{}; further iterations only spin",
    "last retries": "{}; earlier retries change nothing",
    "safe under rc11": "{} under rc11, and no load buffering is possible",
    "causal by fences": "its fences make it release/acquire; {}",
    "no write race": "{}, and no write-write race",
    "robust against sc": "{}; even against sc",
    "robust and safe": "robust by {}, and safe under sc",
    "robust and live": "robust by {}, and as under sc",
    "claims open": "{}; the claims are {}: {}",
    "obstacle": "{}; {}",
    "thin air": "{}; out of thin air, {}",
    "fairness": "{}; {} fairness",
    "no load buffering": "{}; load buffering was not explored",
    "some load buffering": "{}; some load buffering was not explored",
    "no rejected prefixes": "{}; executions with a prefix that the model rejects were not explored",
    "no dependencies": "{}; executions that differ only in their dependencies were not told apart",
    "untraced dependency": "{}; only a dependency that could not be traced to its read excludes a failure",
    "torn accesses": "{}; the only failures that were found tear a mixed-size access, and may hide others",
    "seeded": "{}; for the one sequence of random numbers that <genmc.h> gives",
    "sampled": "{}; only a few values were tried for a random number, a clock or the like",
    "no blocked races": "{}; races were sought only in complete executions",
}


def method_text(method: Method) -> str:
    """A kind with no words of its own lists its parts."""
    parts = [part if isinstance(part, str) else method_text(part) for part in method.parts]
    return _WORDS[method.kind].format(*parts) if method.kind in _WORDS else ", ".join(parts)
