"""Tests of the editing pages, and helpers that submit their forms."""

from django.core.files.uploadedfile import SimpleUploadedFile
from selectolax.lexbor import LexborHTMLParser


def read_form_data(response, selector="main form[method=post]"):
    """Return the data that a browser would submit for the unmodified form that matches `selector`."""
    data = {}
    for node in LexborHTMLParser(response.text).css_first(selector).css("input, textarea, select"):
        attributes = node.attributes
        if "disabled" in attributes or attributes.get("type") in ("file", "submit"):
            continue
        if attributes.get("type") == "checkbox" and "checked" not in attributes:
            continue
        if node.tag == "select":
            value = (node.css_first("[selected]") or node.css_first("option")).attributes["value"]
        elif node.tag == "textarea":
            value = node.text().replace("\n", "\r\n")
        else:
            value = attributes.get("value", "on" if "checked" in attributes else "")
        data.setdefault(attributes["name"], []).append(value or "")
    return data


def read_preview_field(response):
    """Return the hidden field that a preview adds to its form, or {} if `response` has none."""
    field = LexborHTMLParser(response.text).css_first("[name=shown]")
    return {"shown": field.attributes["value"]} if field else {}


def submit_form(client, url, changes=(), **fields):
    """Submit the form at `url` with `changes` and `fields`, and confirm the preview if there is one."""
    data = read_form_data(client.get(url)) | dict(changes, **fields)
    response = client.post(url, data)
    return client.post(url, data | read_preview_field(response)) if read_preview_field(response) else response


def post_file(client, url, name, content, **fields):
    data = content.encode() if isinstance(content, str) else content
    return client.post(url, {"file": SimpleUploadedFile(name, data), **fields}, follow=True)


def upload_and_confirm(client, url, name, content, **fields):
    """Upload `content` as the file `name`, and confirm its preview."""
    response = post_file(client, url, name, content, **fields)
    return (
        post_file(client, url, name, content, **fields, **read_preview_field(response))
        if read_preview_field(response)
        else response
    )


def get_invalid_fields(response):
    """Return the names of the fields that `response` marks as invalid."""
    return {node.attributes["name"] for node in LexborHTMLParser(response.text).css("[aria-invalid=true]")}
