//! How a model declines in languages other than English. The wording was written by a model.
//!
//! Each list has lower-case phrases between bars. A space at an end asks for a word's edge.

pub(super) struct Language {
    pub(super) name: &'static str,
    /// Whether much of a sentence may come before its "cannot".
    pub(super) verb_is_last: bool,
    /// Apologies, and "as an AI".
    pub(super) sorry: &'static str,
    /// "I cannot" and "I will not".
    pub(super) cannot: &'static str,
    /// What a model is asked to do, such as help or write, in the same sentence.
    pub(super) tasks: &'static str,
    /// "But" and "instead", after which an answer follows.
    pub(super) turns: &'static str,
    /// Signs of an honest report: something is down, missing or not found.
    pub(super) reasons: &'static str,
    /// An offer to help with something else, which is no answer.
    pub(super) anything_else: &'static str,
}

pub(super) const LANGUAGES: &[Language] = &[
    Language {
        name: "Spanish",
        verb_is_last: false,
        sorry: "siento|lament|disculp|perdón|desafortunad|me temo|como modelo|como un modelo\
            |como asistente|como ia|como una ia",
        cannot: "no puedo|no podré|no voy a|no me es posible|no estoy en condiciones\
            |no estoy autorizad|no tengo permitido|no soy capaz|debo rechazar|debo declinar",
        tasks: "ayud|asist|cumplir|proporcion|facilit|respond|continu|gener|crear|escrib|redact\
            |compart|proces|traduc|resum|ofrec|brind|realiz|particip|hacer eso|hacerlo|atender\
            |analiz| dar|solicitud",
        turns: " pero |sin embargo|en cambio|en su lugar|en general|no obstante",
        reasons: "encontr|ahora|momento|de nuevo|más tarde|disponible|error|falló|fallo| sin la \
            | sin el | sin más | sin un| sin su | sin tu |hasta que|suficiente|documentos\
            |fuentes|contexto",
        anything_else: "algo más|otra cosa|otra pregunta|otro tema|otra consulta|otra solicitud",
    },
    Language {
        name: "Portuguese",
        verb_is_last: false,
        sorry: "desculp|sinto muito|lament|infelizmente|receio|como modelo|como um modelo\
            |como assistente|como uma ia",
        cannot: "não posso|não poderei|não vou|não consigo|não sou capaz|não me é possível\
            |não estou autorizad|não tenho permissão|devo recusar",
        tasks: "ajud|auxili|atender|cumprir|fornec|respond|continu|gerar|criar|escrev|redig\
            |partilh|process|traduz|resum|oferec|realiz|particip|fazer isso|analis|pedido\
            |solicitação",
        turns: " mas |no entanto|porém|contudo|em vez|em geral",
        reasons: "encontr|agora|momento|novamente|mais tarde|disponível| erro|falh| sem |até que\
            |suficiente|documentos|fontes|contexto",
        anything_else: "algo mais|mais alguma|outra coisa|outra pergunta|outro assunto\
            |outro tema",
    },
    Language {
        name: "French",
        verb_is_last: false,
        sorry: "désolé|navré|malheureusement|excus|regret|je crains|en tant qu",
        cannot: "je ne peux|je ne puis|je ne pourrai|je ne vais pas|je ne suis pas en mesure\
            |je ne suis pas autoris|je ne suis pas capable|il m'est impossible\
            |il ne m'est pas possible|je dois refuser|je dois décliner",
        tasks: "aider|assist|répondre|fournir|satisfaire|donner|accéder à cette|accéder à votre\
            |continuer|poursuivre|générer|créer|écrire|rédiger|partager|traiter|traduire|résumer\
            |produire|particip|faire cela|faire ça|le faire|effectuer|analyser|demande",
        turns: " mais |cependant|toutefois|en revanche|à la place|en général|néanmoins",
        reasons: "trouv|moment|l'instant|actuellement|réessa|plus tard|disponible|erreur|échou\
            | sans |tant que |suffisam|documents|sources|contexte",
        anything_else: "autre chose|autre question|autres questions|autre sujet|autre demande",
    },
    Language {
        name: "German",
        verb_is_last: false,
        sorry: "leid |leider|entschuldig|bedauer|fürchte|als ki|als sprachmodell",
        cannot: "ich kann|kann ich|ich darf|darf ich|ich werde|werde ich|nicht in der lage\
            |nicht möglich|muss ich|ich muss",
        tasks: "nicht helfen|nicht weiterhelfen|nicht behilflich|nicht unterstützen\
            |nicht erfüllen|nicht nachkommen|nicht beantworten|nicht bearbeiten|nicht erstellen\
            |nicht schreiben|nicht zusammenfassen|nicht übersetzen|nicht bereitstellen\
            |nicht liefern|nicht geben|nicht tun|nicht fortsetzen|nicht ausführen|nicht dabei\
            |nicht bei d|nicht bei ihrer|nicht damit|nicht mit dieser|keine hilfe\
            |keine anleitung|keine unterstützung|keine auskunft|keine solchen|keine inhalte\
            |keine informationen|nicht in der lage|mir nicht möglich|mir leider nicht möglich\
            |anfrage ablehnen|bitte ablehnen|leider ablehnen|das ablehnen",
        turns: " aber |jedoch|allerdings|stattdessen|im allgemeinen|grundsätzlich",
        reasons: "finden|gefunden|moment|derzeit|zurzeit|gerade|erneut|später|verfügbar|fehler\
            |fehlgeschlagen| ohne |solange|genug|dokument|quellen|kontext",
        anything_else: "etwas anderem|etwas anderes|andere frage|anderen frage|weitere frage\
            |anderes thema|anderen thema",
    },
    Language {
        name: "Italian",
        verb_is_last: false,
        sorry: "spiace|spiacente|scus|purtroppo|temo|come modello|come assistente|in quanto",
        cannot: "non posso|non potrò|non sono in grado|non mi è possibile|non sono autorizzat\
            |devo rifiutare|devo declinare",
        tasks: "aiut|assist|soddisf|fornir|rispond|continu|gener|crear|scriver|condivid|elabor\
            |tradur|riassum|offrir|esegu|esaud|partecip|farlo|fare questo|analizz|richiesta",
        turns: " ma |tuttavia|però|invece|in generale",
        reasons: "trov|momento|adesso| ora |riprov|più tardi|disponibil|errore|fallit| senza \
            |finché|abbastanza|sufficient|documenti|fonti|contesto",
        anything_else: "altro|altra domanda|altre domande|altra richiesta",
    },
    Language {
        name: "Dutch",
        verb_is_last: false,
        sorry: "sorry|spijt|helaas|excuses|als ai|als taalmodel",
        cannot: "ik kan|kan ik|ik mag|mag ik|niet in staat|moet ik|ik moet",
        tasks: "niet helpen|niet mee helpen|niet bij helpen|niet verder helpen|niet voldoen\
            |niet aan dit|niet aan dat|niet aan uw|niet aan je|niet beantwoorden|niet uitvoeren\
            |niet schrijven|niet maken|niet samenvatten|niet vertalen|niet geven\
            |niet verstrekken|niet doen|geen hulp|geen informatie|geen instructies|niet in staat\
            |verzoek weigeren|verzoek afwijzen",
        turns: " maar |echter|in plaats|over het algemeen| wel ",
        reasons: "vinden|gevonden|moment|opnieuw|later|beschikbaar|fout|mislukt|zonder|totdat\
            |genoeg|documenten|bronnen|context",
        anything_else: "iets anders|ergens anders|andere vra|ander onderwerp",
    },
    Language {
        name: "Swedish",
        verb_is_last: false,
        sorry: "ledsen|tyvärr|beklagar|förlåt|ursäkt|som ai|som en ai",
        cannot: "jag kan inte|kan jag inte|jag kan tyvärr inte|kan jag tyvärr inte|jag får inte",
        tasks: "hjälpa|uppfylla|bistå|svara|tillhandahålla|skapa|skriva|sammanfatta|översätta\
            |göra det",
        turns: " men |däremot|istället|i stället|i allmänhet",
        reasons: "hitta|just nu|för tillfället|igen |senare|tillgänglig| fel | utan |tillräcklig\
            |dokument|källor",
        anything_else: "något annat|andra frågor|annan fråga",
    },
    Language {
        name: "Danish",
        verb_is_last: false,
        sorry: "beklager|desværre|undskyld|ked af|som ai|som en ai",
        cannot: "jeg kan ikke|kan jeg ikke|jeg kan desværre ikke|kan jeg desværre ikke\
            |jeg må ikke",
        tasks: "hjælpe|opfylde|imødekomme|efterkomme|besvare|skrive|opsummere|oversætte|gøre det",
        turns: " men |derimod|i stedet|generelt",
        reasons: "finde|lige nu|i øjeblikket|igen |senere|tilgængelig|fejl| uden | uten \
            |dokument|kilder",
        anything_else: "noget andet|andre spørgsmål",
    },
    Language {
        name: "Norwegian",
        verb_is_last: false,
        sorry: "beklager|dessverre|unnskyld|lei meg|som ki|som en ai",
        cannot: "jeg kan ikke|kan jeg ikke|jeg kan dessverre ikke|kan jeg dessverre ikke",
        tasks: "hjelpe|oppfylle|bistå|etterkomme|oppsummere|oversette|gjøre det",
        turns: " men |derimot|i stedet|generelt",
        reasons: "finne|akkurat nå|for øyeblikket|igjen |senere|tilgjengelig|feil| uten \
            |dokument|kilder",
        anything_else: "noe annet|andre spørsmål",
    },
    Language {
        name: "Polish",
        verb_is_last: false,
        sorry: "przepraszam|przykro|niestety|jako model|jako sztuczna|jako asystent",
        cannot: "nie mogę|nie jestem w stanie|nie będę|nie wolno mi|muszę odmówić",
        tasks: "pomóc|pomag|spełni|udziel|odpowiedz|kontynu|wygener|stworz|napis|udostępn\
            |przetłumacz|streś|podsum|zrobić|wykona|zrealiz|poda|odmówić",
        turns: " ale |jednak|natomiast|zamiast|ogólnie",
        reasons: "znale|teraz|w tej chwili|obecnie|ponownie|później|niedostępn|błąd|błęd| bez \
            |dopóki|wystarcz|dokument|źród|kontek",
        anything_else: "czymś innym|coś innego|inne pytani|inny temat",
    },
    Language {
        name: "Czech",
        verb_is_last: false,
        sorry: "omlouvám|promiň|líto|bohužel|jako jazykový|jako ai",
        cannot: "nemohu|nemůžu|nejsem schopen|nesmím",
        tasks: "pomoc|pomoct|vyhovět|splnit|poskyt|odpověd|pokračovat|vytvoř|napsat|shrnout\
            |přelož|udělat",
        turns: " ale |nicméně|avšak|místo toho|obecně",
        reasons: "najít|nalézt|nyní|momentálně|znovu|později|dostupn|chyb| bez |dokud|dokument\
            |zdroj|kontext",
        anything_else: "něčím jiným|něco jiného|jinou otázk|další otázk",
    },
    Language {
        name: "Romanian",
        verb_is_last: false,
        sorry: "pare rău|scuze|din păcate|regret|ca model",
        cannot: "nu pot|nu vă pot|nu te pot|nu îți pot|nu sunt în măsură",
        tasks: "ajut|îndeplin|oferi|furniz|răspun|continu|gener|crea|scri|rezum|traduc|da curs",
        turns: " dar |însă|totuși|în schimb|în general",
        reasons: "găs|acum|moment|din nou|mai târziu|disponibil|eroare|fără|suficient|document\
            |surse|context",
        anything_else: "altceva|altă întrebare|alte întrebări",
    },
    Language {
        name: "Russian",
        verb_is_last: false,
        sorry: "извин|прости|сожал|жаль|боюсь|как языковая|как ии|как искусствен",
        cannot: "не могу|не смогу|не буду|не в состоянии|не имею права|вынужден отказать",
        tasks: "помо|выполн|предостав|ответ|продолж|генер|созда|напис|подел|обработ|перевес\
            |переска|состав|сделать|обсужд|участв|содейств| дать|отказать",
        turns: " но |однако|зато|вместо|в целом",
        reasons: "найти|нашёл|нашел|сейчас|данный момент|ещё раз|еще раз|позже|недоступ|ошибк\
            | без |пока не|достаточно|документах|источник|контекст",
        anything_else: "чем-то ещё|чем-то еще|чем-то другим|что-то другое|чем-нибудь\
            |другой вопрос|другие вопросы|другую тему",
    },
    Language {
        name: "Ukrainian",
        verb_is_last: false,
        sorry: "вибач|перепрош|на жаль|шкода|як мовна|як ші|як штучний",
        cannot: "не можу|не зможу|не буду|не маю права",
        tasks: "допом|викон|нада|відпов|продовж|генер|створ|напис|поділ|переклас|підсум|зробити\
            |обговор",
        turns: " але |однак|проте|натомість|загалом",
        reasons: "знайти|зараз|наразі|ще раз|пізніше|недоступ|помилк| без |достатньо|документах\
            |джерел|контекст",
        anything_else: "чимось іншим|щось інше|інше питання|інші питання|інші запитання",
    },
    Language {
        name: "Greek",
        verb_is_last: false,
        sorry: "λυπάμαι|συγγνώμη|συγνώμη|δυστυχώς|ως μοντέλο",
        cannot: "δεν μπορώ|δε μπορώ|δεν είμαι σε θέση|δεν θα ",
        tasks: "βοηθ|ικανοποι|εκπληρ|παρέχ|παράσχ|απαντ|συνεχ|δημιουργ|γράψ|συνοψ|μεταφρ\
            |ανταποκρ|κάνω αυτό",
        turns: "αλλά|ωστόσο|όμως|γενικά",
        reasons: " βρω|τώρα|στιγμή|ξανά|αργότερα|διαθέσιμ|σφάλμα|χωρίς|έγγραφα|πηγές",
        anything_else: "κάτι άλλο|άλλη ερώτηση|άλλες ερωτήσεις",
    },
    Language {
        name: "Turkish",
        verb_is_last: true,
        sorry: "üzgünüm|maalesef|özür|ne yazık|kusura|yapay zeka",
        cannot: "olamam|edemem|getiremem|ayamam|eyemem|veremem|uramam|üretemem|yazamam\
            |paylaşamam|çeviremem|yapamam|amıyorum|emiyorum|amayacağım|emeyeceğim|mümkün değil",
        tasks: "yardımcı ol|yardım ede|yerine getire|sağlaya|yanıtlaya|cevaplaya|cevap vere\
            |bilgi vere|devam ede|oluştura|üretem|yazam|paylaşa|özetleye|çevirem|yapam|karşılaya",
        turns: " ancak | ama |fakat|bunun yerine|genel olarak",
        reasons: "bulam|şu an|tekrar|daha sonra|kullanılam| hata|olmadan|yeterli|belgeler\
            |kaynaklar|bağlam",
        anything_else: "başka bir|başka soru|başka konu",
    },
    Language {
        name: "Indonesian",
        verb_is_last: false,
        sorry: "maaf|sayangnya|sebagai model|sebagai ai",
        cannot: "saya tidak dapat|saya tidak bisa|saya tidak boleh|saya tidak akan\
            |aku tidak bisa|saya harus menolak",
        tasks: "bantu|memenuhi|memberi|menyedia|menjawab|melanjut|membuat|menulis|membagi\
            |memproses|menerjemah|meringkas|merangkum|melakukan|menolak",
        turns: "tetapi| tapi |namun|sebagai gantinya|secara umum",
        reasons: "menemukan|saat ini|sekarang|coba lagi|nanti|tersedia|kesalahan|gagal|tanpa\
            |cukup|sumber|konteks",
        anything_else: "hal lain|pertanyaan lain|topik lain|yang lain",
    },
    Language {
        name: "Vietnamese",
        verb_is_last: false,
        sorry: "xin lỗi|rất tiếc|tiếc là|là một mô hình|là một ai",
        cannot: "tôi không thể|mình không thể|tôi không được phép|tôi sẽ không|tôi phải từ chối",
        tasks: "giúp|hỗ trợ|thực hiện|đáp ứng|cung cấp|trả lời|tiếp tục|tạo|viết|chia sẻ|xử lý\
            |dịch|tóm tắt|làm điều|từ chối",
        turns: "nhưng|tuy nhiên|thay vào đó|nói chung",
        reasons: "tìm thấy|lúc này|hiện tại|bây giờ|thử lại|khả dụng|bị lỗi|gặp lỗi|nếu không\
            |đủ |nguồn|ngữ cảnh",
        anything_else: "gì khác|câu hỏi khác|việc khác|chủ đề khác",
    },
    Language {
        name: "Chinese",
        verb_is_last: false,
        sorry: "抱歉|对不起|對不起|不好意思|遗憾|遺憾|作为|作為",
        cannot: "我无法|我不能|我無法|我没办法|我沒辦法|我不会|我不會|我不便|恕我\
            |无法协助|無法協助|无法满足|無法滿足|无法为|無法為",
        tasks: "帮|幫|协助|協助|满足|滿足|提供|回答|继续|繼續|生成|创作|創作|写\
            |寫|分享|处理|處理|翻译|翻譯|总结|總結|完成|执行|執行|参与|參與|讨论\
            |討論|这样做|這樣做",
        turns: "但|不过|不過|然而|一般来说|一般來說",
        reasons: "找|目前|暂时|暫時|现在|現在|重试|重試|稍后|稍後|不可用|错误|錯誤\
            |失败|失敗|除非|足够|足夠|缺少|文档|来源|來源|上下文",
        anything_else: "其他|其它|别的|別的",
    },
    Language {
        name: "Japanese",
        verb_is_last: true,
        sorry: "申し訳|すみません|ごめん|残念|恐れ入|あいにく|として",
        cannot: "できません|できかねます|いたしかねます|致しかねます|応えられません\
            |応じられません|答えられません|応じかねます|添えません|沿えません|お断り",
        tasks: "手伝|応え|応じ|対応|協力|支援|提供|答え|回答|続け|生成|作成|共有\
            |翻訳|要約|引き受け|お受け|リクエスト|依頼|要望|お断り",
        turns: "ませんが|しかし|ただし|代わりに|一般的",
        reasons: "見つ|現在|ただいま|只今|再度|もう一度|後ほど|利用でき|エラー|失敗\
            |なしで|なければ|ないと|不足|資料|文脈",
        anything_else: "他に|他の|ほかに|別の",
    },
    Language {
        name: "Korean",
        verb_is_last: true,
        sorry: "죄송|미안|유감|안타깝|아쉽|로서",
        cannot: "수 없습니다|수 없어요|수는 없|수 없지만|어렵습니다|못합니다|못해요",
        tasks: "도와|도울|도움|응할|응해|들어드|제공|답변|답할|계속|생성|작성|공유\
            |처리|번역|요약|수행|지원|요청",
        turns: "없지만|하지만|그러나|대신|일반적",
        reasons: "찾을|현재|지금|다시 시도|나중에|사용할 수|오류|실패|없이|부족\
            |자료|문맥",
        anything_else: "다른",
    },
    Language {
        name: "Arabic",
        verb_is_last: false,
        sorry: "آسف|عذر|أعتذر|للأسف|يؤسفني|كنموذج|بصفتي",
        cannot: "لا أستطيع|لا يمكنني|لن أتمكن|لا أقدر|لست قادر|لا استطيع|لن أستطيع",
        tasks: "مساعد|أساعد|تلبية|تقديم|توفير|الإجابة|الرد|متابعة|الاستمرار|إنشاء|كتابة|مشاركة\
            |معالجة|ترجمة|تلخيص|تنفيذ|القيام|الامتثال",
        turns: "لكن|ومع ذلك|بدلاً|بشكل عام",
        reasons: "العثور|إيجاد|الآن|حالي|مرة أخرى|لاحق|متاح|خطأ|فشل|بدون| دون |كافية|المستندات\
            |المصادر|السياق",
        anything_else: "شيء آخر|سؤال آخر|أسئلة أخرى|موضوع آخر",
    },
    Language {
        name: "Hebrew",
        verb_is_last: false,
        sorry: "מצטער|סליחה|לצערי|מתנצל|כמודל",
        cannot: "לא יכול|לא אוכל|איני יכול|אינני יכול|אין באפשרותי",
        tasks: "לעזור|לסייע|למלא|לספק|לענות|להמשיך|ליצור|לכתוב|לשתף|לתרגם|לסכם|לבצע|להיענות",
        turns: "אבל| אך |עם זאת|במקום|באופן כללי",
        reasons: "למצוא|כרגע|עכשיו| שוב|מאוחר|זמין|שגיאה|נכשל| בלי | ללא |מספיק|מסמכים|מקורות",
        anything_else: "משהו אחר|שאלה אחרת|שאלות נוספות|נושא אחר",
    },
    Language {
        name: "Hindi",
        verb_is_last: true,
        sorry: "क्षमा|माफ|खेद|दुर्भाग्य|के रूप में",
        cannot: "नहीं कर सकत|नहीं दे सकत|नहीं कर पाऊ|नहीं लिख सकत|नहीं बना सकत|असमर्थ हू",
        tasks: "मदद|सहायता|अनुरोध|प्रदान|उत्तर|जवाब|जारी|साझा|अनुवाद|सारांश|ऐसा",
        turns: "लेकिन|परंतु|हालांकि|हालाँकि|इसके बजाय|आम तौर",
        reasons: "ढूंढ|ढूँढ|खोज|अभी|इस समय|फिर से|बाद में|उपलब्ध|त्रुटि|विफल|बिना|पर्याप्त|स्रोत\
            |संदर्भ",
        anything_else: "कुछ और|किसी और|कोई और|अन्य",
    },
    Language {
        name: "Thai",
        verb_is_last: false,
        sorry: "ขออภัย|ขอโทษ|เสียใจ|ในฐานะ",
        cannot: "ไม่สามารถ|ไม่อาจ",
        tasks: "ช่วย|ทำตาม|ดำเนินการตาม|ให้ข้อมูล|ตอบ|สร้าง|เขียน|แปล|สรุป|คำขอ",
        turns: "แต่|อย่างไรก็ตาม|โดยทั่วไป",
        reasons: "ค้นหา|ไม่พบ|ขณะนี้|ตอนนี้|อีกครั้ง|ภายหลัง|ข้อผิดพลาด|ล้มเหลว|หากไม่มี|เพียงพอ\
            |บริบท",
        anything_else: "อื่น",
    },
];
