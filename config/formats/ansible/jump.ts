import { splitPort } from "../../addresses";
import type { Tree } from "../../text/tree";
import { splitWords } from "./words";

/** The options of ssh that are followed by a value. */
const TAKES_VALUE = /^-[BbcDEeFIiJLlmOopQRSWw]$/;

function parse(text: string): { options: [string, string][]; operands: string[] } {
  const words = splitWords(text)?.words ?? [];
  const result: ReturnType<typeof parse> = { options: [], operands: [] };
  for (let index = 0; index < words.length; index++) {
    const word = words[index] ?? "";
    const flag = word.slice(0, 2);
    if (!word.startsWith("-")) result.operands.push(word);
    else result.options.push([flag, TAKES_VALUE.test(flag) ? word.slice(2) || (words[++index] ?? "") : ""]);
  }
  return result;
}

function bastionAt(target: string): Tree | undefined {
  const separator = target.lastIndexOf("@");
  const { host, port } = splitPort(target.slice(separator + 1));
  if (host === "" || host === "none" || target.includes(",")) return undefined;
  return { address: host, port, user: separator > 0 ? target.slice(0, separator) : undefined };
}

function fromProxyCommand(command: string): Tree | undefined {
  const { options, operands } = parse(command);
  const flags = new Map(options);
  const bastion = operands[0] === "ssh" && flags.has("-W") && bastionAt(operands[1] ?? "");
  if (!bastion) return undefined;
  return {
    ...bastion,
    port: Number(flags.get("-p") ?? 22),
    user: flags.get("-l") ?? bastion.user,
    keyPath: flags.get("-i"),
  };
}

/** The one jump host that ssh's arguments name, and whether they say anything else. */
export function jumpHostOf(sshArguments: string): { bastion?: Tree; hasMore: boolean } {
  const found = parse(sshArguments).options.map(([flag, value]) => {
    const [, option = "", rest = ""] = /^(\w+)[=\s](.*)$/s.exec(flag === "-o" ? value : "") ?? [];
    if (/^ProxyCommand$/i.test(option)) return fromProxyCommand(rest);
    if (/^ProxyJump$/i.test(option)) return bastionAt(rest);
    return flag === "-J" ? bastionAt(value) : undefined;
  });
  return { bastion: found.find(Boolean), hasMore: found.includes(undefined) };
}
