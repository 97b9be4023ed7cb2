// Mermaid with flowcharts alone, which are all that the viewer draws.
import { flowchart } from "@mermaid-js/diagram-flowchart";
import mermaid from "mermaid/slim";

await mermaid.registerPlugins([flowchart]);

export default mermaid;
