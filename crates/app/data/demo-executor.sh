# shellcheck shell=sh
prompt=$(cat)
text='Nothing here departs from the request.'
case $TWICESHY_FLOW_STAGE in
ProductDefinition)
  text='A cart is rounded once, on its total, and no longer on each line.\n\n'
  text=$text'- Three items at 0.335 cost 1.01.\n- Tax rules do not change.'
  ;;
Implementation)
  case "$prompt" in *"exited with 1"*) way=round ;; *) way=floor ;; esac
  printf '%s\n' 'export function total(items: Item[]): number {' \
    '  const sum = items.reduce((all, item) => all + item.price, 0);' \
    "  return Math.$way(sum * 100) / 100;" '}' >src/total.ts
  ;;
SessionHandoff)
  text='The total is rounded once. The first attempt rounded down, and the check sent it back.'
  ;;
esac
printf '{"status": "completed", "summary": "All tests pass.", "artefact": "# %s\\n\\n%s"}' "$TWICESHY_FLOW_STAGE" "$text"
