/** Each resolution has a pattern as well as a colour, so that the charts can be read in grey. */
export const REPORT_STYLE = `
* { box-sizing: border-box; } main { overflow-wrap: anywhere; } ul, ol, dl, dd, figure { margin: 0; padding: 0; list-style: none; }
time, .figures span { white-space: nowrap; } h3 { margin: 0; font-size: 1rem; } code { font: .85rem/1.4 ui-monospace, monospace; }
.figures { display: grid; grid-template-columns: repeat(6, 1fr); gap: .75rem; margin: 1.4rem 0 1rem; }
.figures div, .changes > li { padding: .7rem .9rem; border: 1px solid var(--line); border-radius: .5rem; }
.figures div { display: grid; grid-row: span 3; grid-template-rows: subgrid; gap: 0; }
.figures dt, .figures dd, figure, .legend { font-size: .85rem; } .figures strong { font-size: 1.5rem; }
.changes { display: grid; gap: .6rem; } .changes > li { display: grid; grid-template-columns: 6.5rem minmax(0, 1fr); gap: .2rem 1rem; }
.saves strong { font-size: 1.5rem; } .saves .bar { margin-top: .2rem; height: .4rem; }
.changes code { display: block; margin-top: .15rem; padding: .3rem .5rem; border-radius: .3rem; background: light-dark(#f3f5f7, #20252c); white-space: pre-wrap; }
.pair { display: grid; grid-template-columns: minmax(0, 5fr) minmax(0, 2fr); gap: 0 2.5rem; }
.legend { display: flex; flex-wrap: wrap; gap: .2rem 1rem; margin: .5rem 0; } .legend i { display: inline-block; width: .8rem; height: .8rem; vertical-align: -.1rem; }
i { border-radius: 2px; background: var(--muted); print-color-adjust: exact; }
.healed { background: light-dark(#2c8a51, #4fb877); }
.helped { background: repeating-linear-gradient(45deg, light-dark(#2a6fcf, #6ba8f5) 0 3px, light-dark(#a9c8f2, #2a4a75) 3px 5px); }
.repairing { background: light-dark(#c4cbd2, #5b6570); } .held { background: light-dark(#e9b03a, #d9a53c); }
.unrepaired { background: radial-gradient(light-dark(#fff, #14171b) 22%, light-dark(#c23b3b, #e87575) 30%) 0 0 / 5px 5px; }
.chart { display: grid; grid-template-columns: auto minmax(0, 1fr); gap: .3rem .5rem; margin-top: 1.1rem; overflow-wrap: normal; }
.scale { display: flex; flex-direction: column; justify-content: space-between; align-items: end; line-height: 0; }
.columns { display: flex; height: 11rem; border-bottom: 1px solid var(--muted); background: linear-gradient(var(--line) 1px, transparent 0) 0 0 / 100% 50%; }
.columns > div { flex: 1; display: flex; flex-direction: column-reverse; align-items: center; } .columns i { width: 72%; max-width: 3rem; border-radius: 0; }
.ticks { grid-column: 2; display: flex; } .ticks span { flex: 1; min-width: 0; display: flex; justify-content: center; white-space: nowrap; }
.bar { display: flex; height: .7rem; } .bar i { min-width: 2px; } .repairers li { margin: .6rem 0; } .repairers b { float: right; }
table { width: 100%; border-collapse: collapse; font-size: .92rem; font-variant-numeric: tabular-nums; }
th, td { padding: .4rem 0 .4rem 1rem; border-bottom: 1px solid var(--line); text-align: right; font-weight: 400; }
td { white-space: nowrap; } thead th { vertical-align: bottom; overflow-wrap: normal; font-size: .85rem; }
tr > :first-child { width: 24%; padding-left: 0; text-align: left; } tbody th { color: inherit; font-weight: 600; } tr > :nth-child(2) { width: 18%; text-align: left; }
.definitions dt { display: inline; font-weight: 600; } .definitions dd { display: inline; } .definitions div { margin: .3rem 0; }
@media (min-width: 60rem) { table { table-layout: fixed; } tr > :first-child { width: 20%; } tr > :nth-child(2) { width: 16%; } }
@media (max-width: 60rem) { .figures { grid-template-columns: repeat(3, 1fr); } .pair { display: block; } }
@media screen and (max-width: 46rem) {
  body { padding: 1.2rem 1rem; } .figures { grid-template-columns: 1fr 1fr; gap: .5rem; } .changes > li { grid-template-columns: minmax(0, 1fr); }
  .changes h3 { margin-top: .3rem; }
  thead { position: absolute; clip-path: inset(50%); width: 1px; height: 1px; overflow: hidden; }
  tbody tr { display: grid; grid-template-columns: 1fr 1fr; gap: .1rem 1.2rem; padding: .6rem 0; border-bottom: 1px solid var(--line); }
  tbody tr > * { padding: 0; border: 0; } tbody tr > :is(:first-child, :nth-child(2)) { grid-column: 1 / -1; width: auto; margin-bottom: .2rem; }
  td[data-label] { display: flex; justify-content: space-between; gap: .4rem; font-size: .85rem; } td[data-label]::before { content: attr(data-label); color: var(--muted); white-space: normal; text-align: left; }
}
@media print { body { padding: 0; font-size: 12px; } :root { font-size: 13px; } h2 { break-after: avoid; } tr, figure, .changes > li, .pair > * { break-inside: avoid; } }`;
