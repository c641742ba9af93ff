// The layout of a `Document`. The data is only ever shown, never evaluated.
#let data = json(bytes(sys.inputs.document))
#let (ink, muted, rule, accent) = ("#1c2330", "#5b6472", "#d5d9e0", "#3b4bc8").map(rgb)

#let warning(body) = block(
  width: 100%, inset: (x: 9pt, y: 7pt), radius: 3pt, fill: rgb("#fff4df"),
  text(size: 9.5pt, fill: rgb("#7a4100"), body),
)

#set document(title: data.title)
#set text(size: 10.5pt, fill: ink, lang: data.language)
#set par(leading: 0.6em, spacing: 0.95em)
#set page(
  paper: "a4",
  margin: (x: 20mm, top: if data.notice == "" { 20mm } else { 30mm }, bottom: 22mm),
  header: if data.notice != "" { warning(strong(data.notice)) },
  footer: context text(size: 8.5pt, fill: muted, grid(
    columns: (1fr, auto), gutter: 12pt, data.footer, counter(page).display("1 / 1", both: true),
  )),
)
#show heading: set text(size: 13.5pt, fill: accent)
#show heading: set block(above: 20pt, below: 10pt)
// A very long word may break anywhere, rather than run off the page.
#show regex("\S{32,}"): word => word.text.clusters().join(sym.zws)

#let paragraph(it) = {
  if it.style == "lead" { block(above: 14pt, below: 14pt, text(size: 13.5pt, it.text)) }
  else if it.style == "note" { par(text(size: 9pt, fill: muted, it.text)) }
  else if it.style == "warning" { warning(it.text) }
  else { par(it.text) }
}

#let key-figures(it) = block(breakable: false, grid(
  columns: (1fr,) * it.figures.len(), column-gutter: 8pt, inset: 10pt, fill: rgb("#f3f5f9"),
  ..it.figures.map(card => stack(
    spacing: 8pt,
    text(size: 9pt, fill: muted, card.label),
    text(size: 18pt, weight: "bold", card.value),
    text(size: 8.5pt, fill: muted, card.note),
  )),
))

#let data-table(it) = if it.rows.len() > 0 {
  let sides = if it.align == "" { "l" + "r" * (it.rows.first().len() - 1) } else { it.align }
  let labels = it.header.len() == 0
  set text(size: 9.5pt)
  set table.cell(breakable: false)
  block(breakable: it.rows.len() > 8, table(
    columns: if it.widths.len() > 0 { it.widths.map(width => float(width) * 1fr) } else {
      range(sides.len()).map(n => if n == int(labels or sides == "ll") { 1fr } else { auto })
    },
    align: sides.clusters().map(side => if side == "r" { right } else { left }),
    inset: (x: if sides.len() > 7 { 5pt } else { 7pt }, y: 5.5pt),
    stroke: (x, y) => (bottom: 0.5pt + rule),
    ..if not labels { (table.header(..it.header.map(name => text(size: 8.5pt, fill: muted, strong(name)))),) },
    ..it.rows.flatten(),
  ))
}

#let chart(it, sticky: false) = block(breakable: false, sticky: sticky, above: 12pt, below: 12pt, layout(page => {
  let drawing = image.with(bytes(it.svg), format: "svg")
  let tall = measure(drawing(width: page.width)).height > 180mm
  if tall { drawing(height: 180mm) } else { drawing(width: 100%) }
  if it.caption != "" { text(size: 9pt, fill: muted, it.caption) }
}))

#let layouts = (
  Heading: it => heading(it.text),
  Paragraph: paragraph,
  Bullets: it => list(..it.items),
  Code: it => raw(it.text, block: true),
  KeyFigures: key-figures,
  Table: data-table,
)

#block(below: 10pt, text(size: 22pt, weight: "bold", data.title))
#text(size: 11.5pt, fill: muted, data.subtitle)
#line(length: 100%, stroke: 1.2pt + accent)
#for (it, next) in data.blocks.zip(data.blocks.slice(calc.min(1, data.blocks.len())) + (none,)) {
  // A chart stays on the page of the table that gives its figures.
  if it.type == "Chart" { chart(it, sticky: next != none and next.type == "Table") }
  else { layouts.at(it.type)(it) }
}
