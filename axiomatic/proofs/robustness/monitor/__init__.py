"""Robustness by a search under SC, with a monitor that is derived from the model's axioms.

A smallest violation is an execution of SC and one more access, which nothing follows in program order. Every
cycle passes that access, so the monitor only has to carry forward what its edges reach.

Each axiom is weakened to the paths that the monitor can follow: `acyclic` and `irreflexive` over po, rf, co,
fr, dependencies, rmw, sets, unions, sequences and closures, with `& loc`, `& int`, `& ext` and their
negations, and of `let rec` the paths that recur only at their end. These all survive the removal of last
events. Take a violation with the fewest accesses.

1. If po | rf has no cycle, some access e is last in it, and the rest is an execution of SC. Only fr and co
   from e point back in that run, to one write w and those after it. Whatever does not follow w can run before
   it. So every cycle consists of forward paths from those edges to e, and a finite set of marks decides it.
2. Otherwise every thread ends with a write that another reads. Under a model that orders dependencies, let e
   be the one that is performed last. No branch or address depends on its readers, since that would put a
   thread's last write after e. Let them read older writes, as if e had never left its thread: the rest is
   then allowed, and so is an execution of SC. The monitor guesses those readers, and follows rf from e as a
   third kind of backward edge.

The second step needs that no assumption, and under aarch64 and riscv no comparison of an update, tests a read
that a later write can overtake. Where one does, the program must be robust with each such test left free.
Under other models the step is not known to hold, so the static test must exclude every cycle of segments that
lead from a read which SC reaches to a write.

A long witness leaves out what comes before the cycle, and then the iterations that change no mark. The axioms
judge the rest. Unlike the searches for TSO, PSO and RA, the monitor keeps equal threads apart, so its states
grow exponentially with their number.
"""
