const container = document.getElementById("swagger");
SwaggerUIBundle({ url: container.dataset.schema, domNode: container, validatorUrl: null });
