"""The searches and arguments that decide a question, within a bound or for every loop count."""
