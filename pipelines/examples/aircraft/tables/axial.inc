# The axial force, which the grey model takes as known, from the wind-tunnel tables.
table cx from "tables/cx.csv"
table cxq from "tables/cxq.csv"
let Cx = cx(alpha, beta, de) + cxq(alpha)*q*rad*chord/(2*V)
