"""The built-in models, cat library, litmus tests and programs."""
