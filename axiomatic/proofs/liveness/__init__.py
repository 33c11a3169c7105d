"""Does every fair run end, or keep passing a label?"""
