const period = 2^2
input feed in [0.5, 1] rate 10 linear
input opening in [0.3, 1] hold
input power in [0.5, 2] cubic
state level = 1 in [0, 4] known
state heat = 1
table valve from "valve.csv"
