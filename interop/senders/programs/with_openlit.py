import json
import tempfile

import shop  # isort: skip
import loops
import openlit

# OpenLIT downloads its prices unless it is given a file.
with tempfile.NamedTemporaryFile("w", suffix=".json") as prices:
    json.dump({"chat": {}}, prices)
    prices.flush()
    openlit.init(
        application_name="support",
        pricing_json=prices.name,
        disable_metrics=True,
        disabled_instrumentors=["httpx", "requests", "urllib", "urllib3"],
        custom_span_attributes={"session.id": shop.THREAD, "user.id": shop.USER},
    )


@openlit.trace
def support(question):
    return loops.support(question)


print(support(shop.QUESTION))
