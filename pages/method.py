"""Method: the equations, and what differs from the papers."""

import streamlit as st

st.title("Method", anchor=False)
boolean, bayesian = st.columns([3, 2], gap="large")

with boolean:
    st.subheader("Boolean networks", anchor=False)
    st.markdown(r"""
**The model.** Each gene is on or off. In one step it follows its rule, is perturbed by $u$, and goes wrong with
probability $p$. In $R$, a row is a target and a column a regulator.

$$
x_k = [\,R\,x_{k-1} > 0\,] \oplus u_{k-1} \oplus n_k
$$

**The posterior.** A wiring $\theta$ that mispredicts $m$ values so far has

$$
P(\theta \mid x_{0:k}) \propto P(\theta)\,\big(p/(1-p)\big)^{m}
$$

The **confidence** $C_k$ is the probability of the likeliest wiring.

**The policies.** Both seek the discounted gain in confidence, and neither sees the true wiring. *Proposed* learns
$Q = w^\top\phi$ by SARSA in simulated experiments. *Lookahead* searches the possible readings ahead instead.

$$
w \leftarrow w + \alpha\,\big(C_{k+1} - C_k + \gamma\,Q_{k+1} - Q_k\big)\,\phi_k
$$

**What differs from the paper**
- The posterior is exact. The paper keeps only each edge's marginal, which can be overconfident.
- Training keeps its best checkpoint, and caps the step so that it cannot overshoot.
- The paper's cubic features serve the p53 examples; a few information features serve any size.
- Lookahead, logic rules, knockouts, ceilings and the lab notebook are additions. The notebook treats missing
  and misread values as hidden, and estimates both kinds of noise.
""")
    st.caption("Alali & Imani, Reinforcement Learning Data-Acquiring for Causal Inference of Regulatory Networks.")

with bayesian:
    st.subheader("Bayesian networks", anchor=False)
    st.markdown(r"""
**The score.** Rows in which a variable was manipulated leave its own term, which is BDeu or BGe.

$$
P(G \mid D) \propto P(G) \prod_i P\big(D_i \mid D_{\mathrm{Pa}(i)}\big)
$$

**The choice.** Manipulating $a$ splits class $i$ into parts $E^i_j$. With $p_i$ the probability of one member, choose
the least expected loss:

$$
L(a) = \sum_{i=1}^{K} \sum_j p_i\,|E^i_j| \log |E^i_j|
$$

**What differs from the paper**
- Class sizes are counted exactly, not estimated.
- Up to 14 variables, edge probabilities are exact sums over all graphs.
- Expected information gain also weighs doubt about whether an edge exists.

Cycles and hidden causes are outside this model.
""")
    st.caption(
        "Pournara & Wernisch (2004), Reconstruction of gene networks "
        "using Bayesian learning and manipulation experiments."
    )
