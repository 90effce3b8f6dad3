"""`--check`: finds what is wrong with a script, and what it needs, without sampling or writing."""
