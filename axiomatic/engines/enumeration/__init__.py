"""Builds each consistent execution graph once, by running the threads on concrete values.

It needs no unrolling, so it follows computed addresses and loops whose bounds come from data, in memory that
grows with the threads' states and not with the executions. It wins where loops retry, as in queues and
stacks. It loses where executions are many but alike, and does not end if a thread can write for ever.
threads/ runs a thread from one *action* on memory to the next, and interns its states by their live registers
and private memory. exploration/ orders the search, reporting/ copies out findings, and sharing/ splits it.

These are its shortcuts, with why each is sound and what checks that. Each has a test that asks the same
question without it.

- A *spin*, a way that returns to a state of its block, is dropped. The model allows the execution without
  those reads (cat/removal.py, or the profile).
- So is one whose updates write what they read, or whose stores repeat the thread's last. Their readers can
  take the write before (`Profile.stutters`, or the views; see tracking.py).
- So is a *detour*, a way to a state that another reached having seen no more. Whatever follows it can follow
  the other (the views, or else its reads are a subsequence).
- A second void round is not explored (polling.py).
- Writes to a new heap object do not end a block, as no other thread can know of it before the next other
  write or fence. The model must order a thread's writes, or define races.
- Several ways that only read and end the thread are replaced by one that does nothing. That allows more, so a
  finding that depends on it is searched for again.
- A graph is merged with an earlier one (merging.py).
- Equal threads start in order (family.py), and arrive at a barrier in one order (barriers.py).
- A stack object is private until another thread has accessed one from its site.

Some preconditions can only be watched (assumptions.py). A dropped way leaves *ghosts* of its accesses, which
must be ordered before any later access that could race with them. `run` uses only the shortcuts for spins,
new objects and stacks.
"""
