"""Which cheapest fences make a program robust or safe?"""
