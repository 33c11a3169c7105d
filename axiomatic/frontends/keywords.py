"""What ends the threads of a litmus test, whether they are assembly or C."""

PLACEMENT = r"(?:(?:scopes|levels)\s*:\s*\(|regions\s*:)"
ENDING = r"(?:locations|filter|(?:~\s*+|not\s++)?exists|forall|final)\b(?!\s*:)"
