"""The thread functions of C litmus tests, in C11 or kernel style; see docs/c.md."""
