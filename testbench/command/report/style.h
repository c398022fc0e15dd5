#pragma once

namespace weft::testbench::report {

/// The colours are Okabe and Ito's, which stay apart under each kind of colour blindness.
inline constexpr char kStyle[] = R"css(
* { box-sizing: border-box; print-color-adjust: exact; -webkit-print-color-adjust: exact }
body { font: 15px/1.45 system-ui, sans-serif; color: #1b1f24; background: #fff;
  max-width: 78rem; margin: 0 auto; padding: 1rem 1rem 3rem; overflow-wrap: anywhere }
h1 { font-size: 1.6rem; margin: .5rem 0 }
h2 { font-size: 1.25rem; margin: 2.2rem 0 .5rem; border-bottom: 1px solid #ccd; break-after: avoid }
h3 { font-size: 1rem; margin: 1.4rem 0 .3rem; break-after: avoid }
p, li { max-width: 52rem }
a { color: #0072b2 }
nav { display: flex; flex-wrap: wrap; gap: .2rem 1.2rem }
pre { white-space: pre-wrap; font-size: .85rem; background: #f4f5f7; padding: .5rem }
summary { cursor: pointer; font-weight: 600; padding: .25rem 0; break-after: avoid }
.scroll { overflow-x: auto; margin: .6rem 0 }
table { border-collapse: collapse; font-size: .85rem; font-variant-numeric: tabular-nums;
  overflow-wrap: normal }
td:first-child { min-width: 6rem }
th, td { padding: .2rem .6rem; text-align: right; border-bottom: 1px solid #e3e5ea }
th:first-child, td:first-child, .words td, .words th { text-align: left }
thead th { border-bottom-color: #778; vertical-align: bottom }
tr { break-inside: avoid }
.point th { background: #f4f5f7; padding-top: .5rem }
.mean td { font-weight: 600; border-top: 1px solid #778 }
.cards { display: grid; gap: .8rem; margin: .6rem 0;
  grid-template-columns: repeat(auto-fill, minmax(min(22rem, 100%), 1fr)) }
.wide .cards { grid-template-columns: repeat(auto-fill, minmax(min(30rem, 100%), 1fr)) }
figure { margin: 0; padding: .5rem .7rem; border: 1px solid #dde; border-radius: 4px;
  break-inside: avoid }
figcaption { font-weight: 600; font-size: .9rem; margin-bottom: .3rem }
.chart { display: grid; grid-template-columns: fit-content(40%) minmax(0, 1fr) auto;
  gap: 3px .6rem; align-items: center; font-size: .78rem; line-height: 1.2 }
.chart > b { grid-column: 1 / -1; margin-top: .3rem }
.value { text-align: right; white-space: nowrap; font-variant-numeric: tabular-nums }
.stack, .plot { height: 14px; position: relative }
.stack { display: flex }
.plot i { position: absolute; top: 0; bottom: 0 }
.plot .rule { width: 1px; top: -2px; bottom: -1px; background: #1b1f24 }
.plot .whisker { top: 6px; bottom: 6px; background: #556 }
.plot .box { top: 1px; bottom: 1px; min-width: 2px }
.plot .median { width: 2px; background: #000 }
.plot .most { width: 5px; height: 5px; top: 4.5px; margin-left: -2px; border-radius: 50%;
  background: #d55e00 }
.axis { position: relative; height: 1.3em; border-top: 1px solid #99a; color: #556 }
.axis span { position: absolute; transform: translateX(-50%); white-space: nowrap }
.chart svg { display: block; width: 100%; height: 30px; background: #f0f1f4 }
.legend { font-size: .85rem; max-width: none; break-after: avoid }
.legend span { display: inline-block; margin-right: .9rem }
.legend i { display: inline-block; width: .95em; height: .95em; margin-right: .35em;
  vertical-align: -.12em }
.c0 { background-color: #0072b2; fill: #0072b2 }
.c1 { background-color: #56b4e9; fill: #56b4e9 }
.c2 { background-color: #e69f00; fill: #e69f00 }
.c3 { background-color: #009e73 }
.c4 { background-color: #f0e442 }
.c5 { background-color: #d55e00 }
.c6 { background-color: #cc79a7 }
.idle { background-color: #e3e5ea }
.ideal { background-color: #99a }
.striped { background-image: repeating-linear-gradient(45deg, #fffc 0 2px, #0000 2px 5px) }
@media print {
  body { font-size: 11px; padding: 0 }
  html { font-size: 12px }
  nav { display: none }
  .scroll { overflow: visible }
  details::details-content { content-visibility: visible }
}
)css";

}  // namespace weft::testbench::report
