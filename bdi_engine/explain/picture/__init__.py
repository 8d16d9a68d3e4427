"""A trace as a picture. The mailed page, the notebook and the explorer all show this one."""
