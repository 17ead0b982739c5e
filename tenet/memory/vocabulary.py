"""Words that say little about what a text is about. They are spelled as `words.split` leaves them."""

# ruff: noqa: RUF001

# Each language's commonest grammar words. They also tell which stemmer a text in Latin letters needs.
_GRAMMAR = """
english: a about above after again all also always am an and another any anything are as at be because been
    before being below between both but by can cannot could did do does doing don done each either else etc
    even ever every for from had has have he her here his how i if in instead into is isn it its just let
    like may me might more most much must my neither never no nor not nothing now of off on once only onto
    or other otherwise our out over own per please rather same shall she should since so some something
    still such than that the their them then there these they this those through to too under unless until
    up us very via was we well were what when where whether which while who why will with within without
    would yet you your;
french: au aux avant avec ce ces cette dans de des doit doivent du elle en est et etre il jamais la le les
    ne nous ou par pas pour que qui sans se ses sont sur toujours un une vous;
german: auf aus bei das dem den der des die ein eine einen einer fur immer ist mit muss mussen nach nicht
    nie nur oder sich sind und von vor werden wir wird zu zum zur;
spanish: al antes como con de debe deben del el en es esta este hay la las lo los nunca para pero por que se
    siempre sin son su un una y;
portuguese: antes ao as com da das de deve devem do dos e em esta na nao nas no nos nunca o os para por que
    sao se sem sempre um uma;
italian: alla che con da dei del della delle deve devono di e gli il la le mai nel nella non per prima
    sempre senza si sono un una;
dutch: aan altijd bij dat de een en het is met moet moeten naar niet nooit op te van voor worden wordt zijn;
swedish: aldrig alltid ar att av den det en ett for fran inte maste med och om pa ska som till;
danish: af aldrig altid at den det en er et for fra ikke med og om pa skal som til;
polish: aby dla do i jak jest jesli lub musi na nie nigdy od oraz po przed przez sa sie w z za zawsze ze;
czech: a ale do jako je jsou k musi na nebo neni nikdy po pred pri pro se v vzdy z ze;
romanian: care cu de din este in inainte la nu pe pentru sa se si sunt trebuie un;
hungarian: a az csak egy elott es hogy kell mindig nem soha utan vagy van;
finnish: aina ei ennen etta ja jalkeen jos kanssa koskaan kun mutta on ovat tai taytyy;
turkish: ama asla bir bu da de degil gibi her icin ile olarak sonra ve veya zaman;
indonesian: adalah akan atau dalam dan dari dengan di harus ini itu ke pada sebelum selalu tidak untuk yang;
russian: без в всегда все для до должен должны если за и из или к как на не никогда нужно о от перед по
    после при с только что это
"""
GRAMMAR = {row.split(":")[0].strip(): frozenset(row.split()[1:]) for row in _GRAMMAR.split(";")}

# Nearly every job has these, so two texts that share one need not be related.
SHOP_TALK = """
    add allow already available based behavior behaviour build bug call called case change check class code
    content correct create current data default different earlier ensure error example exist expect fail
    feature file find first fix folder follow function get give go good handle hold implement include job js
    json keep know known last later learned lesson line list look made make md mean method module name need
    new note old one output page part pass project provide put py read remember result return right run say
    second see set show simple small src start step support sure take task tell tenet test text thing three
    time ts two txt update use user value want way work write written wrong
    four five six seven eight nine ten minute hour day week answer break come go large open send turn
    使用 必须 需要 添加 文件 测试 功能 实现 一个 可以 不能 不要 我们 所有 应该 进行 代码
    追加 実装 機能 必要 場合 作成 テスト ファイル 추가 기능 구현 사용 파일 테스트 합니다 한다
"""
