# shellcheck shell=bash disable=SC2034,SC2154
# Sourced by run.sh: check its options before any work, and fill in what they leave open.

check_stages
[[ $num_train$num_valid =~ ^[0-9]+$ ]] || die "--num-train and --num-valid take whole numbers"

case $calls in
  two-speaker) suffix= ;;
  all) suffix=_all ;;
  *) die "--calls $calls: choose two-speaker or all" ;;
esac
part1=part1$suffix part2=part2$suffix

if [[ $model == bundled || $model == *.safetensors ]]; then
  model_name=$(basename -- "$model" .safetensors)
  [[ -z $train_set ]] || die "--model $model is trained already; leave out --train-set"
  trains=false kinds=()
  : "${train_config:=steps/adapt.yaml}" "${tag:=$model_name$suffix}"
else
  : "${train_set:=S1+R2}"
  [[ $train_set =~ ^(S[012]|R[12])(\+(S[012]|R[12]))*$ ]] ||
    die "--train-set $train_set: choose S0, S1, S2, R1, R2 or a sum such as S1+R2"
  trains=true
  IFS=+ read -ra kinds <<<"$train_set"
  [[ $train_config || -f conf/$model.yaml ]] || die "--model $model: choose SA, TB, CB, bundled or a model file"
  : "${train_config:=conf/$model.yaml}" "${tag:=$(basename "${train_config%.*}")_$train_set$suffix}"
fi

features=(--train-config "$train_config" --set "$set")
read -ra changes <<<"$set"
changes=("--config=$train_config" "${changes[@]/#/--set=}")
$trains || features=(--model "$model") changes+=("--model=$model")
values=$(eend config "${changes[@]}" --get=features.num_bins --get=model.output)
read -r num_bins output <<<"${values//$'\n'/ }"
[[ $calls != all || $output == embedding ]] ||
  die "--calls all needs a model for any number of speakers (model.output embedding); try --model bundled"

root=${dir:+$dir/}
: "${downloads:=${root}downloads}"
data_store=${root}data exp=${root}exp/$tag
feats_store=${root}feats/mel$num_bins trained=$exp/trained.safetensors
$trains || feats_store=${root}feats/$model_name trained=$model
