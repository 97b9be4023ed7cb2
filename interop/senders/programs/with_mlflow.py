import shop  # isort: skip
import loops
import mlflow
from mlflow.entities import Document

(mlflow.anthropic if "anthropic" in shop.OPTIONS else mlflow.openai).autolog()


@mlflow.trace(span_type="RETRIEVER")
def policies(query):
    return [Document(page_content=shop.POLICY, metadata={"doc_uri": "shipping.md"})]


@mlflow.trace(span_type="AGENT")
def support(question):
    mlflow.update_current_trace(tags=shop.METADATA)
    ids = {"session.id": shop.THREAD, "user.id": shop.USER}
    mlflow.get_current_active_span().set_attributes(ids)
    policies(question)
    return loops.support(question, mlflow.trace(span_type="TOOL"))


with shop.expected_failure():
    print(support(shop.QUESTION))
