import type { ComponentChildren, VNode } from "preact";
import { joinSearch, keyedName } from "../../model/search/terms.ts";
import type { AgentFindings, Common, Trait } from "../../model/stats/views.ts";
import { agentName, chanceText, shareText, verbOf, whyNothing } from "../../model/stats/wording.ts";
import { formatRate } from "../../model/text/amounts.ts";
import { counted } from "../../model/text/format.ts";
import { listAddress } from "../../model/views/addresses.ts";
import { type PageScope, statsAddress } from "../../model/views/stats_addresses.ts";
import { compareAddress } from "../compare/address.ts";
import { Icon } from "../icons.tsx";

function Runs({ q, children }: { q: string | null; children: ComponentChildren }): VNode {
  return q === null ? <span>{children}</span> : <a href={listAddress(q)}>{children}</a>;
}

export function Findings({ agent, common }: { agent: AgentFindings; common: Common }): VNode {
  const { findings, symptoms, pair } = agent;
  return (
    <section class="panel findings">
      <div class="panel-header">
        <h2 class="truncate">{agentName(agent)}</h2>
        <p class="muted">
          <Runs q={agent.q}>{counted(agent.matching, "matching run")}</Runs>, against{" "}
          <Runs q={agent.othersQ}>{counted(agent.others, "other")}</Runs>
        </p>
        {pair && (
          <a
            class="button"
            href={compareAddress({ a: pair.other, b: pair.matching })}
            title="A matching run, and the other run that is most like it"
          >
            <Icon name="compare" />Compare the nearest pair
          </a>
        )}
      </div>
      {findings.length === 0
        ? <p class="panel-body no-findings">{whyNothing(agent, common)}</p>
        : (
          <>
            <ol>
              {findings.map((finding) => (
                <TraitRow key={finding.q} trait={finding} agent={agent}>
                  {chanceText(finding.p)}
                  {finding.alike.map((trait) => (
                    <span key={trait.q}>
                      · as many {verbOf(trait)} <Runs q={trait.q}>{trait.value}</Runs>
                    </span>
                  ))}
                </TraitRow>
              ))}
            </ol>
            <p class="panel-note faint">
              The strongest first, by Fisher's exact test, allowing for the{" "}
              {counted(common.tried, "trait")} tried. What goes with a fault need not be its cause.
            </p>
          </>
        )}
      {symptoms.length > 0 && (
        <>
          <h3 class="section-title">How they failed</h3>
          <ul>{symptoms.map((trait) => <TraitRow key={trait.q} trait={trait} agent={agent} />)}</ul>
        </>
      )}
    </section>
  );
}

function TraitRow(
  { trait, agent, children }: { trait: Trait; agent: AgentFindings; children?: ComponentChildren },
): VNode {
  const bar = (name: string, share: number): VNode => (
    <>
      <span class="faint">{name}</span>
      <span class={`share-bar is-${name}`} style={{ "--share": share }} />
      <span class="number">{formatRate(share)}</span>
    </>
  );
  return (
    <li class="trait">
      <div>
        <p class="trait-text">
          <Runs q={trait.q}>{shareText(trait.matching, agent.matching)}</Runs> {verbOf(trait)}{" "}
          <strong>{trait.value}</strong>, against{" "}
          <Runs q={trait.others > 0 ? trait.othersQ : null}>
            {shareText(trait.others, agent.others)}
          </Runs>
        </p>
        {children && <p class="faint">{children}</p>}
      </div>
      <div class="shares" aria-hidden="true">
        {bar("matching", trait.matching / agent.matching)}
        {agent.others > 0 && bar("others", trait.others / agent.others)}
      </div>
    </li>
  );
}

export function PickASearch(
  { scope, scores }: { scope: PageScope; scores: readonly string[] },
): VNode {
  const terms = [
    "status:failed",
    ...scores.map((name) => `${keyedName("score", name)}:<0.5`),
    "duration:>10s",
  ];
  return (
    <div class="empty">
      <Icon name="compare" />
      <h2>What do the bad runs have in common?</h2>
      <p>
        Search for them, or pick them with the filters above. They are compared with the other runs
        of their agent: their models, prompts, tools, nodes, edges, sources, errors, users, tags and
        metadata.
      </p>
      <div class="actions search-elsewhere">
        {terms.map((term) => (
          <a
            key={term}
            class="button"
            href={statsAddress("/stats/common", { ...scope, q: joinSearch(term, scope.q) })}
          >
            {term}
          </a>
        ))}
      </div>
    </div>
  );
}
