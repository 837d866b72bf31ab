# Replaces the polynomials when the wind-tunnel tables are at hand.
table cy from "tables/cy.csv"
table cz from "tables/cz.csv"
table cl from "tables/cl.csv"
table cm from "tables/cm.csv"
table cn from "tables/cn.csv"
table cy_da20 from "tables/cy_da20.csv"
table cl_da20 from "tables/cl_da20.csv"
table cn_da20 from "tables/cn_da20.csv"
table cy_dr30 from "tables/cy_dr30.csv"
table cl_dr30 from "tables/cl_dr30.csv"
table cn_dr30 from "tables/cn_dr30.csv"
table czq from "tables/czq.csv"
table cmq from "tables/cmq.csv"
table cyp from "tables/cyp.csv"
table cyr from "tables/cyr.csv"
table clp from "tables/clp.csv"
table clr from "tables/clr.csv"
table cnp from "tables/cnp.csv"
table cnr from "tables/cnr.csv"
table dcm from "tables/dcm.csv"
table dcm_ds from "tables/dcm_ds.csv"
table eta from "tables/eta.csv"
table dclbeta from "tables/dclbeta.csv"
table dcnbeta from "tables/dcnbeta.csv"
let Cy0 = cy(alpha, beta)
let Cz0 = cz(alpha, beta, de)
let Cl0 = cl(alpha, beta, de) + dclbeta(alpha)*beta
let Cm0 = cm(alpha, beta, de)*eta(de) + dcm(alpha) + dcm_ds(alpha, de)
let Cn0 = cn(alpha, beta, de) + dcnbeta(alpha)*beta
let Cyda = cy_da20(alpha, beta) - cy(alpha, beta)
let Cydr = cy_dr30(alpha, beta) - cy(alpha, beta)
let Clda = cl_da20(alpha, beta) - cl(alpha, beta, 0)
let Cldr = cl_dr30(alpha, beta) - cl(alpha, beta, 0)
let Cnda = cn_da20(alpha, beta) - cn(alpha, beta, 0)
let Cndr = cn_dr30(alpha, beta) - cn(alpha, beta, 0)
let Czq = czq(alpha)
let Cmq = cmq(alpha)
let Cyp = cyp(alpha)
let Cyr = cyr(alpha)
let Clp = clp(alpha)
let Clr = clr(alpha)
let Cnp = cnp(alpha)
let Cnr = cnr(alpha)
