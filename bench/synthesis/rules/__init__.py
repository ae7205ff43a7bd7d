"""Rules that every real row keeps, and so every synthetic row must.

They work on a table whose columns are numeric or categorical, with times in days.
"""
