"""Is every execution, partial ones included, also one of SC or of another model?"""
