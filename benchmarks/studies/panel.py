import pandas as pd
import pyfixest

rows = pd.read_csv("panel.csv", engine="pyarrow")
print(pyfixest.feols("y ~ x0 + x1 + x2 + x3 + x4 | firm + worker", rows, vcov={"CRV1": "firm"}).tidy())
