"""What ends the threads of a litmus test, whether they are assembly or C."""

ENDING = r"(?:locations|filter|(?:~\s*+|not\s++)?exists|forall|final)\b(?!\s*:)"
