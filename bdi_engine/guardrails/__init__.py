"""Would these effects add a violation?"""
